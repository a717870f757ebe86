// StrictMath's functions for ordinary arguments. Each gives NaN for an argument that it leaves to the library.
#pragma once

double strict_sin(double x);
double strict_cos(double x);
double strict_asin(double x);
double strict_acos(double x);
double strict_atan(double x);
double strict_atan2(double y, double x);
double strict_log(double x);
double strict_log10(double x);
double strict_log1p(double x);
double strict_expm1(double x);
double strict_sinh(double x);
double strict_tanh(double x);
