linden_folder(subassembled USES linden_solve)
