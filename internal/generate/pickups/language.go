package pickups

import "strings"

// Language is the vocabulary of a generated town. Each list is separated by commas.
type Language struct {
	Town     string
	lat, lon float64
	venues   string
	spots    string // the words that a name may omit are marked with ?
	at       string
	chatter  string
	clothes  string // with %s for a colour
	colours  string
	signed   string // with %s for a name
	people   string
	short    map[string]string
	space    string
}

// The languages in which notes are generated. Sluice has lists of chatter for English only, among these.
var (
	English = Language{
		Town: "Eastmere", lat: 53.48, lon: -2.24, space: " ",
		venues: "Arena,Infirmary,Retail Park,Interchange,Campus,Ferry Terminal",
		spots: "door 7,door 8,door 9,red entrance,green entrance,arrivals ?hall,departures ?hall,cycle racks,fountain," +
			"clock tower,bay 12,bay 14,box office,food court,?maria lopez ?street,petrol pumps,library steps",
		at:      "by the,outside,next to the,at",
		chatter: "cheers,running late,on my way down,two of us,ring the app,got a pram,big suitcase,be right out,see you soon",
		clothes: "%s coat,in a %s scarf,%s umbrella", colours: "red,green,grey,yellow",
		signed: "ask for %s,booked for %s", people: "Oliver,Amelia,Harry,Priya,Tom Walsh,Grace Okafor",
		short: map[string]string{"entrance": "entr", "arrivals": "arr", "departures": "dep", "street": "st", "office": "ofc"},
	}
	Spanish = Language{
		Town: "Villaclara", lat: -33.45, lon: -70.66, space: " ",
		venues: "Mercado,Clínica,Estadio,Terminal,Galería,Universidad",
		spots: "puerta norte,puerta sur,puerta oriente,acceso 1,acceso 2,acceso 3,?entrada urgencias,farmacia,torre azul," +
			"torre verde,cajero ?automático,patio ?de comidas,estacionamiento ?subterráneo,?calle pablo neruda,boletería",
		at:      "en,frente a,junto a,afuera de",
		chatter: "gracias,estoy esperando,apúrese por favor,ya bajo,llevo maletas,avise cuando llegue,buenas tardes,somos dos",
		clothes: "polera %s,con chaqueta %s,gorro %s", colours: "azul,verde,negra,gris",
		signed: "soy %s,pregunte por %s", people: "Camila,Mateo,Valentina,Diego,Javiera Rojas,Tomás Fuentes",
		short: map[string]string{"puerta": "pta", "estacionamiento": "estac", "entrada": "entr", "gracias": "grax"},
	}
	Chinese = Language{
		Town: "临江", lat: 30.59, lon: 114.3,
		venues:  "广场,医院,火车站,大学,体育馆",
		spots:   "东 门,西 门,南 门,北 门,1 ?号 出口,2 ?号 出口,3 ?号 出口,急诊 ?楼,停车 ?场,星巴克,售票 ?处,天桥",
		at:      "在,我在,靠近",
		chatter: "谢谢,快点,师傅你好,到了打电话,有行李,马上下来,麻烦了",
		clothes: "穿%s色衣服,戴%s帽子", colours: "红,黑,白,蓝",
		signed: "我姓%s,找%s先生", people: "王,李,张,陈,刘",
	}
)

func items(list string) []string { return strings.Split(list, ",") }
