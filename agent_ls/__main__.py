from agent_ls.cli.main import main

main()
