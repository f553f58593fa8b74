linden_folder(bench USES linden_fem linden_solve)
