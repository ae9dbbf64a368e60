/** The two kinds of link in a reply: to a web page, and to a file of the project. */

import type { ComponentChildren } from "preact";
import { postToHost } from "../host";
import { isWebAddress } from "./addresses";
import { useIsFile } from "./projectFiles";
import { type Reference, referenceInAddress } from "./references";

interface Props {
  children: ComponentChildren;
}

/** A Markdown link, or only its children if the address is neither a web page nor a file. */
export function Link({ address, children }: Props & { address: string }) {
  if (!isWebAddress(address)) return linkToFile(referenceInAddress(address), children);
  // A link's text and title are the model's to choose, so hovering shows where it really leads.
  return (
    <a href={address} title={address}>
      {children}
    </a>
  );
}

/** Returns the children, as a link for as long as the reference names a file of the project. */
export function linkToFile(reference: Reference | undefined, children: ComponentChildren) {
  return reference ? <FileLink {...reference}>{children}</FileLink> : children;
}

function FileLink({ path, line, children }: Props & Reference) {
  if (!useIsFile(path)) return <>{children}</>;
  const open = () => postToHost({ type: "openFile", path, line });
  return (
    <a
      role="link"
      tabIndex={0}
      title={line ? `Open ${path}:${line}` : `Open ${path}`}
      onClick={open}
      onKeyDown={({ key }) => key === "Enter" && open()}
    >
      {children}
    </a>
  );
}
