import { useMutation, useQueryClient } from '@tanstack/react-query';
import { notify } from '../ui/Toasts';

/**
 * A request that changes something. `change` may return a sentence to announce. What is on screen
 * is read again afterwards, after a failure too, since part of the change may have been made.
 */
export function useChange<Input = void>(change: (input: Input) => Promise<string | undefined>) {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: change,
    onSuccess: (message) => {
      if (message) notify(message);
    },
    onSettled: () => void queries.invalidateQueries(),
  });
}
