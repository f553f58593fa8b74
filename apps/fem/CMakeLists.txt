linden_folder(fem USES linden_mesh linden_solve)
