linden_folder(fem USES linden_io linden_solve)
