package gates

import (
	"cmp"
	"math"
)

const (
	metresPerDegree = 111_195
	stepsPerDegree  = 1e7
)

// Pin is a position in steps of a ten-millionth of a degree, about a centimetre.
type Pin struct{ Lat, Lon int32 }

// PinAt returns the pin at the given degrees. It is not ok off the globe, or at (0, 0), which devices send for no fix.
func PinAt(lat, lon float64) (pin Pin, ok bool) {
	if !(math.Abs(lat) <= 90 && math.Abs(lon) <= 180) {
		return Pin{}, false
	}
	pin = Pin{int32(math.Round(lat * stepsPerDegree)), int32(math.Round(lon * stepsPerDegree))}
	return pin, pin != Pin{}
}

// Degrees returns the pin's latitude and longitude.
func (p Pin) Degrees() (lat, lon float64) {
	return float64(p.Lat) / stepsPerDegree, float64(p.Lon) / stepsPerDegree
}

// Offset returns the metres east and north from origin to p, which must be near each other.
func (p Pin) Offset(origin Pin) (east, north float64) {
	lat, lon := p.Degrees()
	originLat, originLon := origin.Degrees()
	return math.Remainder(lon-originLon, 360) * metresPerDegreeEast(originLat), (lat - originLat) * metresPerDegree
}

// Metres returns the distance between two nearby pins.
func (p Pin) Metres(to Pin) float64 { return math.Hypot(p.Offset(to)) }

// Compare orders pins from south to north, then from west to east.
func (p Pin) Compare(q Pin) int {
	if p.Lat != q.Lat {
		return cmp.Compare(p.Lat, q.Lat)
	}
	return cmp.Compare(p.Lon, q.Lon)
}

func metresPerDegreeEast(lat float64) float64 { return metresPerDegree * math.Cos(lat*math.Pi/180) }

// point is a position on a plane, in metres.
type point struct{ x, y float64 }

func (p point) minus(q point) point      { return point{p.x - q.x, p.y - q.y} }
func (p point) dot(q point) float64      { return p.x*q.x + p.y*q.y }
func (p point) squareTo(q point) float64 { d := p.minus(q); return d.dot(d) }
func (p point) metresTo(q point) float64 { return math.Sqrt(p.squareTo(q)) }

// cell is a square of a grid on a plane.
type cell struct{ column, row int32 }

func (p point) cell(side float64) cell {
	return cell{int32(math.Floor(p.x / side)), int32(math.Floor(p.y / side))}
}

// plane is an interrupted sinusoidal projection. Each run of occupied degrees of longitude has its own central meridian,
// so that distances are true in every city of a table that spans the world.
type plane struct{ meridians [361]float64 }

func newPlane(bookings []Booking) *plane {
	var sums, counts [362]float64
	for _, booking := range bookings {
		_, lon := booking.Pin.Degrees()
		sums[int(lon+180)] += lon
		counts[int(lon+180)]++
	}
	var p plane
	for start := 0; start < len(p.meridians); start++ {
		end, sum, count := start, 0.0, 0.0
		for ; counts[end] > 0; end++ {
			sum, count = sum+sums[end], count+counts[end]
		}
		for ; start < end; start++ {
			p.meridians[start] = sum / count
		}
	}
	return &p
}

func (p *plane) project(pin Pin) point {
	lat, lon := pin.Degrees()
	meridian := p.meridians[int(lon+180)]
	return point{meridian*metresPerDegree + (lon-meridian)*metresPerDegreeEast(lat), lat * metresPerDegree}
}

// pin undoes project for a point in the same city as near.
func (p *plane) pin(at point, near Pin) Pin {
	_, lon := near.Degrees()
	meridian := p.meridians[int(lon+180)]
	lat := min(max(at.y/metresPerDegree, -90), 90)
	pin, _ := PinAt(lat, math.Remainder(meridian+(at.x-meridian*metresPerDegree)/metresPerDegreeEast(lat), 360))
	return pin
}
