#ifdef _MSC_VER
#include <as_mingw.h>
#include_next <winsock2.h>
#include <as_msvc.h>
#else
#include_next <winsock2.h>
#endif
