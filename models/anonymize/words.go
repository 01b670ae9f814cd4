package anonymize

// ordinaryWords are what the lexicon lacks, or has only as names.
var ordinaryWords = []cueList{
	{function, `a an the and or but nor so if then than because as while when where why how what which who whom whose that this these those
		i me my mine we us our ours you your yours he him his she her hers it its they them their there here i'm i've i'll i'd im ive
		we're we've we'll you're you've you'll they're is am are was were be been being do does did done have has had can could shall
		should would must not no yes don't doesn't didn't can't cannot won't isn't wasn't aren't haven't hasn't couldn't dont cant wont
		of in on at to for from by with without about into onto over under after before between through during since until near via per
		up down out off again also just only very too still now today tomorrow yesterday tonight all any some each every both other
		please pls plz thanks thank thx sorry hi hello hey dear regards sincerely cheers ok okay everyone everybody team guys folks attn`},
	{foreignFunction, `yang dan atau tapi tetapi karena kalau jika untuk dengan dari ke pada ini itu saya aku kami kita anda kamu dia mereka nya tidak
		tak gak nggak ga bukan belum sudah udah akan sedang masih bisa mau ingin harus ada adalah juga saja aja lagi sangat banget apa
		kenapa bagaimana kapan mana tolong mohon terima ya yg dgn tdk sdh blm tadi sini sana dong sih kok deh nih sama oleh
		und oder aber ich wir sie ist sind nicht ein eine einen mein meine mit für auf bei zu vom zum zur bitte danke habe wurde dass
		et ou mais je j'ai nous vous est sont pas une les des mon mes avec pour dans sur que qui merci c'est suis
		yo es está estoy una los las mi con para por pero gracias muy como soy não meu minha uma com em obrigado obrigada sou
		il sono non che mio mia grazie ik het een mijn niet voor
		я и в на не что это меня мой моя`},
	{german, `und ich nicht ist eine einen meine mein für bitte habe wurde dass wir sie auf zum zur das der dem mit bei`},
	{everyday, `app apps wifi online offline login logout signup signin username email emails url api sdk cli ui ux json xml html css sql
		http https ssl tls dns vpn ssh tcp cpu gpu ram ssd usb pdf csv sms otp atm atms faq eta asap fyi btw lol lmao omg idk imo tbh
		info admin config auth repo dev devs prod env async backend frontend localhost webhook plugin timeout timestamp runtime dataset
		metadata namespace middleware stacktrace traceback null nil todo cron regex sudo inbox voicemail dropdown checkbox screenshot
		smartphone playlist podcast blog vlog selfie emoji crypto fintech cashback chargeback contactless topup promo ecommerce onboarding
		gonna wanna gotta kinda sorta dunno ya yeah yep yup nope nah hmm haha hahaha bro sis dude ur tho cuz ppl didnt doesnt isnt wasnt
		havent whats thats theres youre theyre hes shes etc vs tel fax mob ext dept mgr sry smh rn ikr ngl bday bruh welp hella finna ima imma gunna tonite exp esq cust msg conf acct addr amt qty ref pct mln dlrs cts shr qtr
		covid ai ceo cfo cto hr pm qa iban bic ssn dob cvv zip postcode avg min max sec var len str int val del des
		pagi siang sore malam selamat hari jam menit lama cepat baru baik bagus ramah sopan kasar salah benar jauh dekat depan belakang
		samping pintu lobi jemput antar tunggu pesan pesanan bayar uang saldo harga tarif biaya akun aplikasi barang makanan mobil motor
		rumah kantor jalan kota bandara stasiun pasar toko sampai datang pergi pulang masuk keluar kirim hilang rusak batal gagal bantu
		minta kasih tahu tau cari pakai buat dapat beli makan minum nasi ayam kopi air satu dua tiga lima semua banyak kali kembali
		merry segera sekarang kemarin besok nanti mas bang om kak gan atas bawah dalam luar utara selatan timur barat pusat raya besar kecil`},
	{mostlyName, `john peter frank jack tom bob mike jim joe sam ben dan ted tim ken lee harry sally jenny molly billy bobby johnny jimmy
		tommy nick rick josh matt carol martin victor donna maria laura anna heather jane joey tony brad carl eric henry jerry kelly
		timothy troy murphy smith patsy charlie hank ralph marc lisa paul`},
	{brand, `google gmail apple iphone ipad ios android microsoft windows outlook excel azure amazon alexa siri cortana kindle facebook meta
		instagram whatsapp twitter tiktok youtube linkedin snapchat reddit telegram wechat skype zoom slack discord spotify netflix hulu
		disney pandora uber lyft grab gojek gopay ovo shopee tokopedia lazada alibaba alipay ebay etsy walmart costco ikea tesco aldi lidl
		paypal venmo zelle stripe klarna revolut monzo visa mastercard amex maestro chase citi citibank barclays hsbc santander fargo
		schwab mandiri bitcoin ethereum samsung huawei xiaomi oppo sony nokia lenovo dell asus acer intel nvidia cisco oracle adobe ibm
		siemens bosch philips nintendo xbox playstation toyota honda nissan mazda subaru hyundai kia ford chevy chevrolet tesla bmw audi
		mercedes benz volvo porsche ferrari yamaha suzuki boeing airbus delta lufthansa ryanair garuda hilton marriott hyatt sheraton
		airbnb expedia fedex dhl ups usps verizon vodafone comcast nike adidas zara gucci prada chanel starbucks mcdonald mcdonalds pepsi
		cola nestle heinz zendesk salesforce shopify jira confluence trello asana figma github gitlab jenkins docker kubernetes linux
		ubuntu debian java python ruby perl django redis postgres mysql mongo kafka cassandra apache nginx grafana kibana okta chrome
		firefox safari mozilla bluetooth ethernet internet reuters bloomberg wikipedia christmas easter halloween ramadan god
		kotlin scala golang haskell elixir erlang javascript typescript nodejs angular vue svelte laravel symfony webpack vite eslint
		gradle maven ansible terraform istio helm prometheus splunk datadog sentry kibana logstash elasticsearch mongodb postgresql
		sqlite mariadb hadoop databricks tableau jupyter numpy pytorch tensorflow keras vercel heroku netlify cloudflare akamai twilio
		hubspot marketo mailchimp intercom freshdesk quickbooks xero dropbox onedrive sharepoint powerpoint photoshop canva miro webex
		citrix vmware fortinet juniper aruba netgear linksys logitech dyson epson nikon panasonic toshiba hitachi motorola garmin fitbit
		roku sonos macbook macos imac airpods thinkpad chromebook centos fedora mozilla xcode chrysler renault peugeot fiat skoda lexus
		volkswagen mitsubishi prius camry corolla qantas emirates easyjet telstra optus singtel telkomsel airtel natwest lloyds payoneer
		paytm coinbase binance deliveroo doordash instacart flipkart zalando sainsbury asda argos nespresso`},
	{city, `london manchester birmingham leeds glasgow edinburgh liverpool bristol dublin belfast cardiff paris lyon berlin munich hamburg
		frankfurt cologne vienna zurich geneva brussels amsterdam rotterdam copenhagen stockholm oslo helsinki warsaw prague budapest
		lisbon madrid barcelona rome milan naples athens istanbul ankara moscow kyiv cairo lagos nairobi accra johannesburg dubai doha
		riyadh tehran karachi lahore dhaka colombo mumbai delhi bengaluru bangalore chennai kolkata bangkok hanoi manila jakarta beijing
		shanghai shenzhen guangzhou taipei seoul busan tokyo osaka kyoto sydney melbourne brisbane perth auckland wellington toronto
		vancouver montreal ottawa bogotá bogota lima brooklyn`},
	{calendar, `january february march april may june july august september october november december jan feb mar apr jun jul aug sep sept
		oct nov dec monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun
		januari februari maret mei juni juli agustus oktober desember senin selasa rabu kamis jumat sabtu minggu utc gmt est pst cet`},
	{people, `english british american canadian australian irish scottish welsh french german dutch spanish italian portuguese greek polish
		czech danish swedish norwegian finnish swiss russian ukrainian turkish arab arabic persian israeli iranian iraqi saudi egyptian
		african nigerian indian hindi pakistani chinese mandarin cantonese japanese korean thai vietnamese malay indonesian filipino asian
		european mexican brazilian cuban latin latino roman muslim jewish catholic hindu buddhist uk usa us eu america europe asia africa
		england scotland wales britain york angeles vegas`},
}
