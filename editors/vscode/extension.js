// Starts `puzl lsp` for .puz files.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
async function activate() {
  const command = vscode.workspace.getConfiguration("puzl").get("path", "puzl");
  client = new LanguageClient("puzl", "puzl", { command, args: ["lsp"] }, { documentSelector: [{ language: "puz" }] });
  await client.start();
}

/** @returns {Promise<void>} */
async function deactivate() {
  await client?.stop();
}

module.exports = { activate, deactivate };
