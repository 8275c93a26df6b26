package format2

import "encoding/binary"

func appendNumbers(b []byte, numbers ...int) []byte {
	for _, v := range numbers {
		b = binary.AppendUvarint(b, uint64(v))
	}
	return b
}

func appendBlock(b, block []byte) []byte { return append(appendNumbers(b, len(block)), block...) }
