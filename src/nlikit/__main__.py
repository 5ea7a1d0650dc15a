from nlikit.cli import main

main()
