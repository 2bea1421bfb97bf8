import { Moon, Sun } from 'lucide-react';
import { useLayoutEffect, useState } from 'react';
import { IconButton } from '../ui/controls';

/** Follows the system until the user chooses. */
export function ThemeSwitch() {
  const [chosen, setChosen] = useState(() => localStorage.getItem('theme'));
  const dark = chosen ? chosen === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  useLayoutEffect(() => {
    if (chosen) document.documentElement.dataset.theme = chosen;
  }, [chosen]);
  const toggle = () => {
    const next = dark ? 'light' : 'dark';
    localStorage.setItem('theme', next);
    setChosen(next);
  };
  return <IconButton icon={dark ? Sun : Moon} label={dark ? 'Light theme' : 'Dark theme'} onClick={toggle} />;
}
