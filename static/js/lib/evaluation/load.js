import { useEffect, useLoad, useRef } from "../index.js";

/**
 * Load the scores of the layer in `parameters`, like `useLoad`. The server computes for one second per request, so the
 * request repeats until it is complete. `data` is null while another layer or note set loads.
 */
export function useEvaluation(parameters) {
  const request = useLoad(parameters.layer ? "evaluation/" : null, parameters);
  const scope = JSON.stringify([parameters.layer, parameters.note_set]);
  const loadedScope = useRef(scope);
  if (!request.loading) loadedScope.current = scope;
  useEffect(() => {
    if (request.data?.progress < 1) request.reload();
  }, [request.data]);
  return loadedScope.current === scope ? request : { ...request, data: null };
}
