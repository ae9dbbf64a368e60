"""Navigation and renames, served by a real language server: Pyright's."""

import json
import subprocess
from importlib.resources import files

from tests.editors.neovim.lua import PLUGIN
from tests.support.replies import call, say


def with_pyright():
    # The real node, since a version manager's shim may not work under another HOME.
    node = subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip()
    words = (node, str(files("pyright") / "dist/langserver.index.js"), "--stdio")
    return f"""
    vim.lsp.config("pyright", {{
      cmd = {{ {", ".join(map(json.dumps, words))} }},
      filetypes = {{ "python" }},
      root_dir = vim.fn.getcwd()
    }})
    vim.lsp.enable("pyright")
    """


def test_the_model_navigates_and_renames_in_files_that_were_never_opened(project, neovim):
    project.configure(mode="edit")
    project.write(
        "cart.py", 'def total(prices):\n    """Adds them."""\n    n = sum(prices)\n    return n\n'
    )
    project.write("shop.py", 'from cart import total\n\nprint("😀é", total([1]))\n')
    project.write("notes.txt", "total\n")
    project.model.script(
        call("navigate_code", action="references", symbol="total")
        + call("navigate_code", action="outline", file_path="cart.py")
        + call("navigate_code", action="type", symbol="total", file_path="shop.py")
        + call("navigate_code", action="outline", file_path="notes.txt"),
        call("replace", file_path="shop.py", old_string="print", new_string="total([])\nprint")
        + call("write_file", file_path="new.py", content="from cart import total\n")
        + call("rename_symbol", file_path="shop.py", symbol="total", new_name="sum_of"),
        say("Over."),
    )

    seen = neovim(
        PLUGIN + with_pyright(),
        """
        vim.cmd("Agent Rename it")
        await("Over.")
        seen.listed = #vim.fn.getbufinfo({ buflisted = 1 })
        vim.cmd("edit shop.py")
        seen.line = vim.fn.getline(3)
        """,
    )

    sent = project.model.requests[-1].text
    assert 'shop.py:1: from cart import total\nshop.py:3: print("😀é", total([1]))' in sent
    assert "1-4 function total" in sent
    assert "variable n" not in sent
    assert "Adds them." in sent
    assert "Neovim runs no language server for text files" in sent
    assert (
        project.read("shop.py")
        == 'from cart import sum_of\n\nsum_of([])\nprint("😀é", sum_of([1]))\n'
    )
    assert project.read("new.py") == "from cart import sum_of\n"
    assert (seen["listed"], seen["line"]) == (1, "sum_of([])")
