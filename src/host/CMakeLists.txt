linden_folder(host USES linden_solve)
