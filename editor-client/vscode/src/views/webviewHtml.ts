import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

/** Returns the webview's page. Its policy lets it load nothing but our own assets. */
export function webviewHtml(webview: vscode.Webview, assets: vscode.Uri, bundle = "chat"): string {
  const asset = (name: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const nonce = randomUUID();
  const policy = [
    "default-src 'none'",
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    "img-src data:",
    `script-src 'nonce-${nonce}'`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <link rel="stylesheet" href="${asset(`${bundle}.css`)}">
    <title>agent-ls</title>
  </head>
  <body><div id="root"></div><script nonce="${nonce}" src="${asset(`${bundle}.js`)}"></script></body>
</html>`;
}
