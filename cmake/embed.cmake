# Writes OUTPUT, a C file that holds the text of INPUT as the array NAME.
file(READ "${INPUT}" digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE "${OUTPUT}" "const char ${NAME}[] = {${bytes}0};\n")
