import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const markup = 'Item text must never become markup.';
const rounding = 'A double would round a DynamoDB number: keep it as text.';

export default defineConfig(
  js.configs.recommended,
  { files: ['*.js', 'tests/**', 'bench/**'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [typescript.configs.recommendedTypeChecked, hooks.configs.flat.recommended],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: 'error',
      'no-restricted-globals': [
        'error',
        { name: 'parseFloat', message: rounding },
        { name: 'parseInt', message: rounding },
      ],
      'no-restricted-syntax': [
        'error',
        { selector: 'JSXAttribute[name.name="dangerouslySetInnerHTML"]', message: markup },
        { selector: 'MemberExpression[property.name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]', message: markup },
        { selector: 'CallExpression[callee.name="Number"]', message: rounding },
      ],
    },
  },
);
