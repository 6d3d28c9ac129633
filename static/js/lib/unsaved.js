import { useLayoutEffect } from "./preact.js";

/** While `isUnsaved`, ask for confirmation before the page unloads. `onChange` receives each change of that state. */
export function useUnsavedGuard(isUnsaved, onChange) {
  useLayoutEffect(() => {
    if (!isUnsaved) return undefined;
    const preventUnload = (event) => event.preventDefault();
    onChange(true);
    addEventListener("beforeunload", preventUnload);
    return () => {
      onChange(false);
      removeEventListener("beforeunload", preventUnload);
    };
  }, [isUnsaved]);
}
