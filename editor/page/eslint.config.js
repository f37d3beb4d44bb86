import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default typescript.config(
  js.configs.recommended,
  typescript.configs.recommendedTypeChecked,
  hooks.configs["recommended-latest"],
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // Names and notes are the designer's text, and must never be read as markup.
      "no-restricted-syntax": ["error", "[name=/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]"],
    },
  },
  { files: ["tests/**"], extends: [typescript.configs.disableTypeChecked] },
);
