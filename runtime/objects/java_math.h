// Arithmetic that every tier must do with the same bits. Compiled code calls these as leaf functions.
#pragma once

double java_sin(double x);
double java_cos(double x);
double java_tan(double x);
double java_exp(double x);
double java_log(double x);
double java_log10(double x);
double java_pow(double base, double exponent);
double java_drem(double dividend, double divisor);
float java_frem(float dividend, float divisor);
