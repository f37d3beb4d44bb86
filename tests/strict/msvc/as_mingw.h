/* mingw-w64's headers are for gcc, so they are read between this file and as_msvc.h. */
#undef _MSC_VER
#define __GNUC__ 10
#define __MINGW32__ 1
#define __MINGW64__ 1
#define __declspec __declspec
