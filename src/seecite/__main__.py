from seecite.cli.app import main

main()
