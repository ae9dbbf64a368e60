-- Finds the server, or installs it from the checkout that this plugin is in.

local M = {}

local CHECKOUT = vim.fs.normalize(debug.getinfo(1, "S").source:sub(2) .. "/../../../../..")
local VENV = vim.fs.joinpath(vim.fn.stdpath("data"), "agent-ls")
local PYTHON = vim.fs.joinpath(VENV, vim.fn.has("win32") == 1 and "Scripts/python.exe" or "bin/python")
local STAMP = vim.fs.joinpath(VENV, "installed")

local function read(path)
  return vim.fn.filereadable(path) == 1 and table.concat(vim.fn.readfile(path), "\n") or nil
end

---Returns what identifies an install. It is editable, so only its path and dependencies count.
local function install_stamp()
  return CHECKOUT .. " " .. vim.fn.sha256(read(CHECKOUT .. "/requirements.lock") or "")
end

local function steps()
  local what = { "--requirement", CHECKOUT .. "/requirements.lock", "--editable", CHECKOUT }
  if vim.fn.executable("uv") == 1 then
    -- Without --no-config, a uv.toml in the project could choose what is installed.
    return {
      { "uv", "venv", "--no-config", "--clear", "--python", ">=3.11", VENV },
      { "uv", "pip", "install", "--no-config", "--compile-bytecode", "--python", PYTHON, unpack(what) },
    }
  end
  local python = vim.fn.executable("python3") == 1 and "python3" or "python"
  return { { python, "-I", "-m", "venv", "--clear", VENV }, { PYTHON, "-I", "-m", "pip", "install", unpack(what) } }
end

local function run(commands, done)
  local function finished(result)
    if result.code ~= 0 then
      local message = "agent-ls: the install failed. It needs uv, or Python 3.11 or later with venv.\n"
      vim.notify(message .. result.stderr, vim.log.levels.ERROR)
      done(false)
    elseif commands[2] then
      run(vim.list_slice(commands, 2), done)
    else
      done(true)
    end
  end
  local has_started, problem = pcall(vim.system, commands[1], { cwd = CHECKOUT }, vim.schedule_wrap(finished))
  if not has_started then
    finished({ code = 1, stderr = problem })
  end
end

---Returns the command without its arguments, or nil if the server is not installed.
function M.program(configured)
  if configured then
    return configured
  elseif vim.fn.executable("agent-ls") == 1 then
    return { "agent-ls" }
  end
  -- Without -I, a json.py in the project would be imported by the server.
  return read(STAMP) == install_stamp() and { PYTHON, "-I", "-m", "agent_ls" } or nil
end

---Calls back with the command that serves, or with nil.
function M.with_command(configured, callback)
  local program = M.program(configured)
  if program then
    return callback(vim.list_extend(vim.deepcopy(program), { "serve" }))
  end
  vim.notify("agent-ls: installing the server, once.")
  run(steps(), function(is_installed)
    if not is_installed then
      return callback(nil)
    end
    vim.fn.writefile({ install_stamp() }, STAMP)
    M.with_command(nil, callback)
  end)
end

return M
