from edgewise_editor.cli import main

if __name__ == "__main__":
    main()
