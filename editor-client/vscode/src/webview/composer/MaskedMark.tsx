import { runAction } from "../host";

/** The count of the values that the chat keeps from the model. It opens the last request. */
export function MaskedMark({ count }: { count: number }) {
  const values = count === 1 ? "1 secret value is" : `${count} secret values are`;
  return (
    <button
      class="picker masked"
      aria-label={`${count} masked. Show the last request to the model`}
      title={`${values} kept from the model. /secrets lists the placeholders.\nClick to see what the last request held.`}
      onClick={() => runAction("showLastRequest")}
    >
      {count} masked
    </button>
  );
}
