"""Navigation and renames, served by VS Code's own TypeScript server."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support.replies import call, say

FILES = {
    "tsconfig.json": '{"compilerOptions": {"strict": true}}',
    "cart.ts": (
        "/** Adds the prices. */\nexport function total(prices: number[]): number {\n"
        "  const sum = prices.reduce((a, b) => a + b, 0);\n  return sum;\n}\n"
        "export class Bill {\n  total = 0;\n}\n"
    ),
    "shop.ts": 'import { total } from "./cart";\n\n// The total.\nconsole.log("😀", total([1]));\n',
    "frozen/old.ts": 'import { total } from "../cart";\r\nexport const none = total([]);\r\n',
}
FREEZE = "if grep -q 'frozen/old.ts'; then echo 'That folder is frozen' >&2; exit 2; fi"


@pytest.fixture
def folder(editor):
    for name, text in FILES.items():
        editor.write(f"web/{name}", text)
    yield editor.project / "web"
    shutil.rmtree(editor.project / "web")


def texts(folder):
    return {name: (folder / name).read_bytes().decode() for name in FILES}


def rename(old, new):
    return call("rename_symbol", file_path="web/shop.ts", symbol=old, new_name=new)


def test_a_symbol_is_renamed_across_files_unless_a_guard_denies_one(editor, folder):
    window, model = editor.window, editor.model
    editor.set_hooks(mode="ask", PreToolUse={"freeze": FREEZE})
    model.script(rename("total", "sumOf"), say("It is frozen."))
    window.send("Rename total")
    expect(window.chat.locator(".markdown")).to_contain_text("It is frozen.")
    window.wait_until_idle()

    expect(window.event_row("hookBlocked")).to_contain_text("That folder is frozen")
    assert "the edit of web/frozen/old.ts is denied" in model.requests[-1].text
    assert texts(folder) == FILES
    window.screenshot("rename-denied")

    editor.set_hooks(mode="ask")
    window.open_file(folder / "cart.ts")
    window.page.keyboard.type("\n\n")
    model.script(rename("total", "sumOf"), say("Renamed."))
    window.send("It is thawed")
    expect(window.card).to_contain_text("Rename total to sumOf in 3 files?")
    expect(window.card.locator(".diff .file")).to_have_count(3)
    window.screenshot("rename-question")
    window.wait_for_pick("Rename total to sumOf in 3 files?")
    expect(window.pick_row("web/frozen/old.ts")).to_be_visible()
    window.pick_row("Allow").first.click()
    window.wait_until_idle()

    renamed = {
        name: text.replace("total(", "sumOf(").replace("{ total", "{ sumOf")
        for name, text in FILES.items()
    }
    assert texts(folder) == renamed | {"cart.ts": "\n\n" + renamed["cart.ts"]}
    assert "The word total remains at web/cart.ts:9; web/shop.ts:3." in model.requests[-1].text
    window.screenshot("renamed")


def test_navigation_follows_the_agents_own_edits(editor, folder):
    def navigate(action, **args):
        return call("navigate_code", action=action, **args)

    editor.write("web/notes.code", "total\n")
    editor.model.script(
        navigate("outline", file_path="web/cart.ts")
        + navigate("type", file_path="web/shop.ts", symbol="total")
        + navigate("definition", symbol="Bill")
        + navigate("references", symbol="Bill.total")
        + call("read_diagnostics", file_path="web/notes.code")
        + navigate("outline", file_path="web/notes.code")
        + call("rename_symbol", file_path="web/shop.ts", symbol="console", new_name="out"),
        call(
            "replace",
            file_path="web/shop.ts",
            old_string="// The",
            new_string="total([2]);\n// The",
        )
        + call("write_file", file_path="web/new.ts", content='import { total } from "./cart";\n')
        + rename("total", "sumOf")
        + navigate("references", file_path="web/cart.ts", symbol="sumOf"),
        say("Found."),
    )
    editor.window.send("Look around")
    expect(editor.window.chat.locator(".markdown")).to_contain_text("Found.")

    sent = editor.model.requests[-1].text
    assert "2-5 function total\n6-8 class Bill\n  7 property total" in sent
    assert "function total(prices: number[]): number" in sent
    assert "Adds the prices.\n[Defined at web/cart.ts:2.]" in sent
    assert "6\texport class Bill {\n7\t  total = 0;\n8\t}" in sent
    assert "web/cart.ts:7: total = 0;\n[Other text with that word: web/cart.ts:2;" in sent
    assert "does not check this" in sent
    assert "no language server for plaintext files" in sent
    assert "You cannot rename elements that are defined in the standard TypeScript library" in sent
    assert "Renamed total to sumOf in 4 files" in sent
    assert "web/shop.ts:3: sumOf([2]);" in sent
