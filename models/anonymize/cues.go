package anonymize

import (
	"strings"
	"sync"

	"github.com/sluiceml/sluice/models/anonymize/internal/lexicon"
)

// cue is the set of things that a word says about itself or its neighbours.
type cue uint64

const (
	function        cue = 1 << iota // a word of grammar: in no name or address
	foreignFunction                 // the same in another language, where it may be a name in ours: Dan, Ada, Mia
	everyday                        // an ordinary word that the lexicon lacks
	mostlyName                      // in the dictionary, but far more often a name
	city                            // that the lexicon lacks in English
	brand
	calendar
	people // a nationality or language
	german // says that capitals mark nouns, not names

	honorific
	politeWord // an honorific that is also an ordinary word
	greeting
	signOff
	addressee // is greeted or signs, and is no person
	nameLabel
	fieldLabel // introduces a person before a colon
	role
	contactVerb
	personVerb
	auxiliary
	linking
	determiner
	locative
	particle
	institution

	streetType
	looseStreetType // also an ordinary word
	streetPrefix
	streetPostfix // stands between the name and the number
	unit
	building
	compass
	addressLabel
	state
	placeLink // stands inside the name of a place
	measure

	phoneLabel
	cardLabel
	idLabel
	secretLabel
	userLabel
	birthLabel
	postcodeLabel
	thingLabel // introduces a number or name that is not a person's
	numberWord
	currency
	topDomain

	hanSurname
	hanBeforeName
	hanAfterName
	hanGrammar
)

// cueIndex maps the hash of a word, or of one or two Chinese characters, to its cues. It is asked twice for each
// character, and mostly has no answer: sparse slots say so several times faster than a map does.
type cueIndex struct {
	slots   [1 << 16]uint16 // into entries, by linear probing; 0 is empty
	entries []cueEntry
}

type cueEntry struct {
	hash uint64
	cues cue
}

func (x *cueIndex) slot(hash uint64) *uint16 {
	for i := uint16(hash * 0x9e3779b97f4a7c15 >> 48); ; i++ {
		if slot := &x.slots[i]; *slot == 0 || x.entries[*slot].hash == hash {
			return slot
		}
	}
}

func (x *cueIndex) of(hash uint64) cue { return x.entries[*x.slot(hash)].cues }

var cueTable = sync.OnceValue(func() *cueIndex {
	table := &cueIndex{entries: make([]cueEntry, 1)}
	for _, lists := range [][]cueList{ordinaryWords, nameCues, addressCues, numberCues, chineseCues} {
		for _, list := range lists {
			for word := range strings.FieldsSeq(list.words) {
				hash := lexicon.Hash(word)
				slot := table.slot(hash)
				if *slot == 0 {
					*slot, table.entries = uint16(len(table.entries)), append(table.entries, cueEntry{hash: hash})
				}
				table.entries[*slot].cues |= list.cue
			}
		}
	}
	return table
})

type cueList struct {
	cue   cue
	words string
}

var nameCues = []cueList{
	{honorific, `mr mrs ms mx dr prof mister madam madame mme mlle monsieur herr frau dhr mevr sr sra srta señor señora senhor senhora
		dott signor signora sig rev sgt capt lt shri smt bapak pak ibu bu mbak bpk sdr sdri saudara saudari kak encik puan cik`},
	{politeWord, `miss sir dame lord lady doctor professor nurse judge officer detective captain sergeant senator president governor
		father sister brother uncle aunt auntie grandma grandpa coach pastor rabbi imam sheikh mas bang om tante`},
	{greeting, `hi hello hey dear hiya morning afternoon evening greetings welcome congratulations congrats bye goodbye hallo halo hai
		hola bonjour salut ciao olá здравствуйте привет liebe lieber cher chère estimado estimada prezado prezada yth kepada attn attention cc`},
	{signOff, `regards thanks thx sincerely cheers best wishes faithfully truly yours warmly respectfully cordially love rgds br signed
		salam kasih saludos atentamente cordialement grüße grüßen gruß saluti groeten atenciosamente`},
	{addressee, `support sales service services staff admin helpdesk help billing madam sirs friends colleagues customers members world`},
	{nameLabel, `name names surname firstname lastname fullname forename nickname nama namaku namanya bernama nombre llamo nom prénom
		m'appelle nome chiamo naam vorname nachname heiße heisse зовут имя фамилия`},
	{fieldLabel | role, `customer client patient passenger driver rider guest agent employee manager supervisor applicant candidate author
		owner sender recipient beneficiary cardholder holder tenant landlord student teacher physician technician engineer courier
		witness spouse guardian parent buyer seller caller member representative rep assignee reporter reviewer payee insured claimant
		receiver borrower guarantor subscriber traveller traveler visitor nominee executor dependent approver user pelanggan penumpang pengemudi sopir supir kurir penerima pengirim pemilik`},
	{fieldLabel, `from to cc bcc attn contact signature signed by requester submitter attendees participants approved reviewed checked assigned kin dari kepada`},
	{role, `wife husband son daughter kid child mother mom mum father dad brother sister cousin uncle aunt niece nephew grandson
		granddaughter grandmother grandfather partner friend colleague coworker boss neighbour neighbor roommate guy girl boy buddy mate bestie flatmate stepson stepdaughter sibling boyfriend girlfriend
		fiance fiancee assistant lawyer attorney accountant advisor adviser director chairman spokesman spokeswoman secretary minister
		analyst producer ceo named called istri suami anak teman drivernya`},
	{contactVerb, `ask asked tell told call contact contacted email emailed text texted message messaged phone phoned ping meet met
		thank thanked invite invited remind inform informed notify cc'd spoke speak speaking talk talked talking chatted assigned
		forward forwarded escalated sent send give gave given pay paid owe owes married behalf belongs starring sorry`},
	{personVerb, `said says wrote writes told tells asked asks replied answered added explained mentioned confirmed called phoned emailed
		reported requested complained shouted whispered yelled smiled laughed lives lived works worked moved born died thinks thought
		wants wanted likes loves knows knew promised agreed suggested helped spoke met gave took went came left joined signed here who began
		became sat ran needs sent paid got saw felt kept`},
	{auxiliary, `is was has had will would can could does did isn't wasn't hasn't didn't doesn't and`},
	{linking, `with by to for from and or of per`},
	{determiner, `the a an my your our their its his her this these those any some no every each another`},
	{locative, `in at near on into via using inside outside around across towards di ke`},
	{particle, `van von der den de del della di da das dos du la le el al bin binti bint ibn ben abu ter ten te af y mac`},
	{institution, `inc ltd llc llp plc corp corporation co company gmbh ag sa bv nv pty pte tbk group holdings industries enterprises
		partners associates bank capital financial insurance airlines airways motors systems solutions services technologies technology
		software labs consulting logistics foundation institute university college school academy hospital clinic medical health
		pharmacy hotel resort restaurant cafe store stores shop market mall center centre airport station terminal stadium museum library
		church cathedral theatre theater club city county province state island islands river lake bay beach valley mountains tower
		building bridge international global energy media news times journal act award prize cup league pro plus max cloud server`},
}

var addressCues = []cueList{
	{streetType, `street st road rd avenue ave av boulevard blvd lane ln drive dr terrace crescent highway hwy parkway pkwy ct pl sq
		expressway freeway motorway turnpike str cres tce marg mews chowk`},
	{looseStreetType, `way court place square close circle cir trail row walk alley plaza loop path pike pass park gardens garden grove
		green hill hills heights ridge view rise gate quay wharf parade esplanade promenade crossing junction bypass causeway broadway
		estate estates manor meadow meadows point cove creek harbor harbour landing run vale valley village station spring springs
		fields ferry forest fork glen haven island islands lake lakes mill mills mount orchard port ranch shore shores summit trace
		vista wall well wells yard circus nagar colony courts greens bend bluff branch bridge brook camp canyon cape
		center cliff cliffs club common commons corner corners course crest crossroad curve dale dam falls field flats ford forge forks
		fort gateway groves hollow inlet isle key keys knoll knolls light lights lock locks lodge mall mews mission motorway mountain
		neck oval overpass pine pines plain plains points ports prairie ramp rapids rest ridges river roads route shoal shoals skyway
		spur squares stream streets throughway track tunnel union viaduct views villages ville walks ways`},
	{streetPrefix, `rue avenue av avda avenida boulevard bd chemin impasse allée quai via viale vicolo piazza piazzale corso largo strada
		calle carrera carretera paseo plaza camino rua travessa praça alameda estrada rodovia jalan jl jln gang gg lorong perumahan perum komplek kompleks apartemen taman ul ulica aleja aleje plac náměstí trg ulice bulevar
		bulevardul calea rambla passeig carrer rúa boul aleea strada drumul intrarea calzada diagonal rotonda contrada
		ulitsa prospekt ул улица проспект đường soi οδός λεωφόρος`},
	{streetPostfix, `straße strasse str weg platz allee gasse ring damm ufer straat laan gata gate vei vej väg utca u út útja tér körút
		rkp tee tänav iela sokak sok sk caddesi cad cd mahallesi mah bulvarı ulica cesta`},
	{unit, `apt apartment suite ste unit flat floor fl room rm villa building bldg block blk tower level lot plot house door no nr box postbox postfach postbus sector
		phase rt rw blok lantai lt kav appt imm apartamento số studio bureau oficina interior torre edif dpto dto lgh piso apto depto casa sala andar bloco appartement bât étage wohnung кв д`},
	{building, `house apartments building buildings tower towers court mansions residence residences residency plaza centre center
		cottage farm lodge villa villas hall estate complex heights society enclave`},
	{placeLink, `de del della di da das do dos du des la las le les los el en sur sous am an im der den ob bei aan op nad pod upon bis`},
	{compass, `n s e w ne nw se sw north south east west`},
	{addressLabel, `address addresses addr street located live lives living lived reside resides residing residence moved moving ship
		shipped shipping deliver delivered delivery alamat adresse anschrift dirección direccion endereço indirizzo adres`},
	{state, `al ak az ar ca co ct de dc fl ga hi id il in ia ks ky la me md ma mi mn ms mo mt ne nv nh nj nm ny nc nd oh ok or pa ri sc
		sd tn tx ut vt va wa wv wi wy pr ae ap aa nsw vic qld tas on bc qc ab`},
	{measure, `second seconds sec secs ms minute minutes min mins hour hours hr hrs day days week weeks month months year years times
		mile miles km kms kilometers kilometres meter meters metres feet ft kg lbs tonnes tons bytes kb mb gb tb percent pct mln billion
		million dlrs units items shares people users rows records points stars am pm wheel menit jam hari kali`},
}

var numberCues = []cueList{
	{phoneLabel, `phone phones telephone tel ph mobile mob cell cellphone fax call ring called calling dial text sms whatsapp wa reach reached
		contact landline hotline office desk hp telp telepon ponsel hubungi telefon handy teléfono telefono telefone téléphone tél móvil
		celular 电话 手机 致电 联系 传真 電話 手機`},
	{cardLabel, `card cards cc visa mastercard amex maestro debit kartu tarjeta carte karte cartão 卡号 行卡 用卡`},
	{idLabel, `id ids ssn sin social passport license licence dl account acct acc iban routing sort aba bsb tax tin ein itin vat nino
		insurance national identity identification identifier member membership policy patient mrn medicare medicaid nhs record employee
		student customer loyalty rut ppsn ahv svnr cnp oib bvn clabe cnic hkid mykad sss umid wallet badge aadhaar aadhar pan nric nik ktp npwp sim beneficiary certificate permit voter citizen resident rekening rek norek paspor dni nie nif cpf rg curp rfc bsn pesel
		tfn personnummer fiscale konto kontonummer cuenta compte plate plat vin imei 份证 证号 护照 账号 帐号 账户 工号`},
	{secretLabel, `password passwd pwd passcode passphrase pin otp cvv cvc cvv2 secret token apikey sandi 密码`},
	{userLabel, `username user userid login handle instagram ig twitter telegram skype discord snap insta snapchat tiktok wechat gamertag 微信 信号 qq`},
	{birthLabel, `dob birth born birthdate birthday dateofbirth lahir naissance nacimiento nascimento nascita geburtsdatum geboortedatum 出生 生日`},
	{postcodeLabel, `eircode zip zipcode postcode postal pincode plz cep cp pos kodepos 邮编`},
	{thingLabel, `order orders invoice inv ticket booking reservation confirmation tracking shipment parcel awb ref reference case claim
		transaction txn receipt po sku item product part model serial version build release commit error errno status request trace
		session job process pid port flight isbn batch issue bug timestamp ts total amount price balance cost fare quantity qty count size
		file host domain server table column company business project app device event brand bank pesanan resi transaksi 订单 单号 金额`},
	{numberWord, `number numbers no num nr nomor nomer número numero numéro nummer code`},
	{currency, `usd eur gbp idr rp sgd myr rm cny rmb jpy inr rs aud cad chf dollars dollar euros euro pounds rupiah yuan 元`},
	{topDomain, `com org net edu gov io info biz co uk de fr nl au ca cn sg jp br ru ch eu dev xyz`},
}

var chineseCues = []cueList{
	{hanSurname, `王 李 张 刘 陈 杨 黄 赵 吴 周 徐 孙 马 朱 胡 郭 何 高 林 罗 郑 梁 谢 宋 唐 许 韩 冯 邓 曹 彭 曾 肖 田 董 袁 潘 于 蒋 蔡 余 杜 叶 程
		苏 魏 吕 丁 任 沈 姚 卢 姜 崔 钟 谭 陆 汪 范 金 石 廖 贾 夏 韦 付 傅 方 白 邹 孟 熊 秦 邱 江 尹 薛 闫 段 雷 侯 龙 史 陶 黎 贺 顾 毛 郝 龚 邵
		万 钱 严 覃 武 戴 莫 孔 向 汤 常 温 康 施 文 牛 樊 葛 邢 安 齐 易 乔 伍 庞 颜 倪 庄 聂 章 鲁 岳 翟 殷 詹 申 欧 耿 关 兰 焦 俞 左 柳 甘 祝 包
		宁 尚 符 舒 阮 柯 纪 梅 童 凌 毕 季 裴 霍 涂 苗 谷 盛 曲 翁 冉 骆 蓝 游 辛 柴 蒙 鲍 华 喻 祁 蒲 滕 屈 饶 牟 艾 穆 卓 古 吉 缪 洪 赖 萧 司 诸
		張 劉 陳 楊 黃 趙 吳 孫 馬 羅 鄭 謝 許 韓 馮 鄧 葉 蘇 呂 盧 鍾 譚 陸 賴 蕭 欧阳 司马 上官 诸葛 司徒 歐陽`},
	{hanBeforeName | nameLabel, `我叫 姓名 名字 名叫 他叫 她叫 系人 件人 货人 卡人 户名 请人 责人 絡人 我姓 贵姓 机叫`},
	{hanBeforeName, `我是 本人 司机 乘客 客户 用户 客服 师傅 骑手 患者 同事 朋友 儿子 女儿 妻子 丈夫 老公 老婆 经理 爱的 敬的 递员 联系`},
	{hanAfterName, `様 先生 女士 小姐 师傅 经理 老师 医生 同学 太太 阿姨 律师 主任 師傅 經理 老師`},
	{hanGrammar, `的 了 是 在 和 与 及 或 我 你 您 他 她 它 们 这 那 请 把 被 给 到 从 说 要 想 会 能 就 都 也 很 不 没 有 吗 呢 吧 啊 叫 为 住 址 往 至 寄 送 去 已 再 太
		电话 手机 身份 地址 邮箱 今天 昨天 刚才 态度 服务 订单 联系 反映 投诉 表示 来电 先生 女士 小姐 师傅 经理 老师 医生 同学 位于 方式 关键 任何 安全 高兴 马上`},
}
