package anonymize

// findAmongOthers reports the longest number that starts at token i and is unmistakable, whatever stands around it.
func (d *document) findAmongOthers(i int, besideWord bool) (last int, found bool) {
	n := d.readNumber(i, loose)
	for whole := n.groups; n.length >= 7; n.dropGroup() {
		label := n.classifyUnmistakable()
		if label == "" && besideWord && n.groups == whole {
			label = d.classifyOdd(&n)
		}
		if label == Card || label != "" && (n.groups == whole || n.startsAnother(n.groups)) {
			d.report(n.first, n.last, label)
			return n.last, true
		}
		if n.groups == 1 {
			break
		}
	}
	return 0, false
}

// startsAnother reports whether what stands before a group may also stand between two numbers.
func (n *digitGroups) startsAnother(group int) bool {
	return n.separators[group] == ' ' || n.separators[group] == '/'
}

// classifyOdd returns the type of a number that is oddly written, if its layout or its label accounts for all of it.
func (d *document) classifyOdd(n *digitGroups) string {
	if label := n.classifyUnmistakable(); label != "" || n.length < 7 || n.isDate() || n.isYears() {
		return label
	}
	if n.plus && n.length <= 15 && isInternational(n.digits[:n.length]) {
		return Phone
	}
	if label, distance := d.labelBefore(n.first); distance <= 1 && label&postcodeLabel == 0 {
		return d.classifyByLabel(n, label, distance)
	}
	return ""
}

// classifyUnmistakable knows the layouts that a row of figures seldom has by chance.
func (n *digitGroups) classifyUnmistakable() string {
	switch {
	case n.length > 19:
	case n.isUnmistakableCard():
		return Card
	case n.shaped(3, 2, 4) && n.separators[1] == '-' && n.separators[2] == '-':
		return ID
	case n.shaped(3, 3, 4) && n.digits[0] >= '2', n.shaped(1, 3, 3, 4) && n.digits[0] == '1', // North America
		n.hasTrunkPrefix() && n.digits[1] != '0' && n.length >= 10 && n.length <= 12 && n.isPhone() && !n.startsWithDate(),
		n.isChineseMobile() && (n.groups == 1 || n.shaped(3, 4, 4)):
		return Phone
	}
	return ""
}

func (n *digitGroups) isUnmistakableCard() bool {
	issued := n.digits[0] >= '3' && n.digits[0] <= '6'
	even := n.groups == 1 || n.groups > 1 && n.sizes[0] == n.sizes[n.groups-2] && n.sizes[0] <= 4
	return issued && n.isCard() || (issued || n.digits[0] == '2') && n.length >= 15 && even && n.passesLuhn()
}

func (n *digitGroups) startsWithDate() bool {
	head := *n
	head.groups = min(n.groups, 3)
	return head.isDate()
}
