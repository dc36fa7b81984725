package stored

func Scan(text string, limit int) int {
	if len(text) > 2 && text[0] == 'F' {
		return int(text[len(text)])
	}
	if limit > 3 && len(text) > 4 {
		return 1
	}
	return 0
}
