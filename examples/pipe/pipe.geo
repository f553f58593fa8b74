// A hot pipe with a copper wall, across a slow stream of water. Lengths are in millimetres.
//
//   gmsh -2 pipe.geo

far = 2;      // The size of the cells far upstream,
near = 0.25;  // and at the pipe.

Point(1) = {-15, -10, 0, far};
Point(2) = {45, -10, 0, far / 2};
Point(3) = {45, 10, 0, far / 2};
Point(4) = {-15, 10, 0, far};
Line(1) = {1, 2};
Line(2) = {2, 3};
Line(3) = {3, 4};
Line(4) = {4, 1};

Point(5) = {0, 0, 0};
Point(6) = {3, 0, 0, near};
Point(7) = {-3, 0, 0, near};
Point(8) = {2, 0, 0, near};
Point(9) = {-2, 0, 0, near};
Circle(5) = {6, 5, 7};
Circle(6) = {7, 5, 6};
Circle(7) = {8, 5, 9};
Circle(8) = {9, 5, 8};

Curve Loop(1) = {1:4};
Curve Loop(2) = {5, 6};
Curve Loop(3) = {7, 8};
Plane Surface(1) = {1, 2};
Plane Surface(2) = {2, 3};

// A case refers to these names.
Physical Surface("water") = {1};
Physical Surface("copper") = {2};
Physical Curve("inlet") = {4};
Physical Curve("outlet") = {2};
Physical Curve("sides") = {1, 3};
Physical Curve("bore") = {7, 8};

Mesh.ElementOrder = 2;
