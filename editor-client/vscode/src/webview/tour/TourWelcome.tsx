import type { ServerState } from "../../shared/messages";
import { HookIcon } from "../components/Icon";
import { ServerStatus } from "../log/ServerStatus";
import { isRestricted } from "./guidance";

/** The tour's empty chat. It says what the tour is, and leaves what to do to the guide. */
export function TourWelcome({ server }: { server: ServerState }) {
  return (
    <div class="welcome">
      <header>
        <HookIcon />
        <h1>The tour</h1>
        <p>
          Watch five hooks govern an agent as it fixes a small shop. The model is scripted, so it
          needs no key and costs nothing. The files are a temporary copy, which playing again
          resets.
        </p>
      </header>
      {!isRestricted(server) && <ServerStatus server={server} />}
    </div>
  );
}
