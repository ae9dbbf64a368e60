import type { Action, ChatOptions } from "../../shared/messages";
import { MODES } from "../../shared/modes";
import { Icon } from "../components/Icon";
import { runAction } from "../host";

/** The buttons for the mode and the model. A running turn cannot change its model. */
export function Pickers({ mode, model, isBusy }: ChatOptions & { isBusy: boolean }) {
  const picker = (what: string, action: Action, value: string, short = value, isOff = false) => (
    <button
      class={`picker ${action}`}
      aria-label={`${what}: ${value}`}
      title={`${what}: ${value}`}
      disabled={isOff}
      onClick={() => runAction(action)}
    >
      <span class="clipped">{short}</span>
      {!isOff && <Icon name="chevron-down" />}
    </button>
  );
  const shortModel = model?.startsWith("script/") ? "Scripted" : model?.replace(/^[^/]*\//, "");
  return (
    <>
      {mode && picker("Mode", "chooseMode", MODES[mode]?.name ?? mode)}
      {mode && picker("Model", "chooseModel", model ?? "none", shortModel ?? "Model", isBusy)}
    </>
  );
}
