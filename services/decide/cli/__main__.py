from decide.cli.main import main

main()
