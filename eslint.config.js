import js from "@eslint/js";
import imports from "eslint-plugin-import-x";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    files: ["static/js/**/*.js"],
    languageOptions: { globals: globals.browser },
    plugins: { imports },
    rules: {
      // With no build step, a bad import would first show as a blank page.
      "imports/no-unresolved": "error",
      "imports/named": "error",
      "imports/export": "error",
      // clinreview/web/bundles.py relies on the next three.
      "imports/no-cycle": "error",
      "imports/no-mutable-exports": "error",
      "no-restricted-syntax": ["error", "AwaitExpression:not(:function AwaitExpression)"],
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-console": "error",
      "no-eval": "error",
      "no-var": "error",
      "no-unused-vars": ["error", { ignoreRestSiblings: true }],
      "prefer-const": "error",
      // Notes are text, never markup.
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
      ],
    },
  },
];
