from yoriai.interfaces.cli.main import main

main()
