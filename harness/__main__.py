from samehand.cli.main import main

main()
