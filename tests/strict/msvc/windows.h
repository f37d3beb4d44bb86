#ifdef _MSC_VER
#include <as_mingw.h>
#include_next <windows.h>
#include <as_msvc.h>
#else
#include_next <windows.h>
#endif
