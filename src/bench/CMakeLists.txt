linden_folder(bench USES linden_solve)
