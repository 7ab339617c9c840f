# cmake -DINPUT=FILE -DOUTPUT=FILE -P QuoteFile.cmake: writes a text file as a C++ string literal.
file(READ "${INPUT}" text)
file(WRITE "${OUTPUT}" "R\"quoted(${text})quoted\"\n")
