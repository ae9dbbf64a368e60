from agent_ls.frontends.cli.main import main

main()
