// The translator knows only which values are doubles. Overloading tells the other types apart.
uvec2 soft_double(float a) { return soft_from_float(a); }
uvec2 soft_double(uint a) { return soft_from_parts(0u, a, 0); }
uvec2 soft_double(int a) { return soft_from_parts(uint(a) & SOFT_SIGN, magnitude_i32(a), 0); }
uvec2 soft_double(bool a) { return uvec2(0u, 0x3ff00000u * uint(a)); }

uvec4 soft_dvec2(float a) { return soft_double(a).xyxy; }
uvec4 soft_dvec2(uint a) { return soft_double(a).xyxy; }
uvec4 soft_dvec2(int a) { return soft_double(a).xyxy; }
uvec4 soft_dvec2(vec2 a) { return uvec4(soft_double(a.x), soft_double(a.y)); }
uvec4 soft_dvec2(uvec2 a) { return uvec4(soft_double(a.x), soft_double(a.y)); }
uvec4 soft_dvec2(ivec2 a) { return uvec4(soft_double(a.x), soft_double(a.y)); }
