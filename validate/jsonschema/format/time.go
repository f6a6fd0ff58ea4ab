package format

// Dates and times are RFC 3339's.

const minutesPerDay = 24 * 60

var daysInMonth = [...]int{0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// twoDigits returns more than 99 for anything but two digits.
func twoDigits(text []byte) int {
	tens, ones := text[0]-'0', text[1]-'0'
	if tens > 9 || ones > 9 {
		return 100
	}
	return int(tens*10 + ones)
}

func isDate(text []byte) bool {
	if len(text) != len("2006-01-02") || text[4] != '-' || text[7] != '-' {
		return false
	}
	century, year, month, day := twoDigits(text), twoDigits(text[2:]), twoDigits(text[5:]), twoDigits(text[8:])
	if century > 99 || year > 99 || month > 12 || day < 1 || day > daysInMonth[month] {
		return false
	}
	return month != 2 || day < 29 || year%4 == 0 && (year != 0 || century%4 == 0)
}

// minuteOfDay reads hh:mm.
func minuteOfDay(text []byte) (minutes int, ok bool) {
	hour, minute := twoDigits(text), twoDigits(text[3:])
	return hour*60 + minute, hour < 24 && minute < 60 && text[2] == ':'
}

func isTime(text []byte) bool {
	if len(text) < len("15:04:05Z") || text[5] != ':' {
		return false
	}
	zone := text[8:]
	if len(zone) > 1 && zone[0] == '.' && zone[1]-'0' <= 9 {
		for zone = zone[1:]; len(zone) > 0 && zone[0]-'0' <= 9; {
			zone = zone[1:]
		}
	}
	local, localOK := minuteOfDay(text)
	offset, zoneOK := zoneOffset(zone)
	second := twoDigits(text[6:])
	lastMinuteInUTC := (local-offset+minutesPerDay)%minutesPerDay == minutesPerDay-1
	return localOK && zoneOK && (second < 60 || second == 60 && lastMinuteInUTC)
}

func zoneOffset(zone []byte) (minutes int, ok bool) {
	if len(zone) != len("+07:00") {
		return 0, string(zone) == "Z" || string(zone) == "z"
	}
	minutes, ok = minuteOfDay(zone[1:])
	if zone[0] == '-' {
		return -minutes, ok
	}
	return minutes, ok && zone[0] == '+'
}

func isDateTime(text []byte) bool {
	return len(text) > 10 && (text[10] == 'T' || text[10] == 't') && isDate(text[:10]) && isTime(text[11:])
}
