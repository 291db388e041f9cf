from chainsieve.cli.main import main

main()
