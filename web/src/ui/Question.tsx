import { Button } from './controls';
import { Dialog } from './Dialog';
import { createStore } from './store';

interface Question {
  title: string;
  text: string;
  yes: string;
}

const asked = createStore<(Question & { answer: (yes: boolean) => void }) | null>(null);

export function ask(question: Question) {
  asked.get()?.answer(false);
  return new Promise<boolean>((answer) => asked.set({ ...question, answer }));
}

export function OpenQuestion() {
  const question = asked.useValue();
  if (!question) return null;
  const close = (yes: boolean) => {
    asked.set(null);
    question.answer(yes);
  };
  const action = (
    <Button look="primary" onClick={() => close(true)}>
      {question.yes}
    </Button>
  );
  return (
    <Dialog title={question.title} onClose={() => close(false)} action={action}>
      <p>{question.text}</p>
    </Dialog>
  );
}
