import htm from "../../vendor/htm.js";
import { h } from "../../vendor/preact.js";

export { Component, Fragment, h, render } from "../../vendor/preact.js";
export {
  useCallback,
  useEffect,
  useId,
  useLayoutEffect,
  useMemo,
  useReducer,
  useRef,
  useState,
} from "../../vendor/hooks.js";

export const html = htm.bind(h);
