linden_folder(wafer USES linden_solve)
