from identity_assets.cli import main

main()
