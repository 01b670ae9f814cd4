package anonymize

// cueList gives words, in lower case, a cue. A Chinese word is listed by its last two characters.
type cueList struct {
	cue   cue
	words string
}

var labelEndings = []cueList{
	{passwordLabel, "password"}, {passwordLabel, "passwd"}, {passwordLabel, "passwort"}, {passwordLabel, "kennwort"},
	{passwordLabel, "wachtwoord"}, {keyLabel, "token"}, {keyLabel, "secret"}, {keyLabel, "apikey"}, {keyLabel, "accesskey"},
	{keyLabel, "secretkey"}, {keyLabel, "privatekey"}, {keyLabel, "schlüssel"}, {pinLabel, "ungscode"}, {pinLabel, "heitscode"},
	{pinLabel, "zugangscode"}, {pinLabel, "einmalcode"}, {pinLabel, "verificatiecode"},
}

var unspacedLabels = []cueList{
	{passwordLabel, `パスワード パスコード 비밀번호 비번 암호 รหัสผ่าน`},
	{pinLabel, `ワンタイム 인증번호 인증코드`},
	{keyLabel, `トークン 토큰`},
	{birthLabel, `생년월일 วันเกิด`},
	{phoneLabel, `전화번호 연락처 휴대폰`},
}

var cueLists = []cueList{
	{phoneLabel, `phone phones telephone tel ph mobile mob cell cellphone fax call ring called calling dial text sms whatsapp wa reach
		reached contact landline hotline office desk hp telp telepon ponsel hubungi telefon handy teléfono telefono telefone téléphone
		tél móvil celular callback tlf telefoon телефон 电话 手机 致电 联系 传真 電話 手機`},
	{cardLabel, `card cards cc visa mastercard amex maestro debit kartu tarjeta carte karte cartão 卡号 行卡 用卡`},
	{idLabel, `id ids ssn sin social passport license licence dl account acct acc iban routing sort aba bsb tax tin ein itin vat nino
		insurance national identity identification identifier member membership policy patient mrn medicare medicaid nhs record employee
		student customer loyalty rut ppsn ahv svnr cnp oib bvn clabe cnic hkid mykad sss umid wallet badge aadhaar aadhar pan nric
		nik ktp npwp sim beneficiary certificate permit voter citizen resident rekening rek norek paspor dni nie nif cpf rg curp rfc
		bsn pesel
		tfn personnummer fiscale konto kontonummer cuenta compte plate plat vin imei 份证 证号 护照 账号 帐号 账户 工号`},
	{nameLabel, `name surname nachname nombre apellido nom nome naam nama nazwisko имя фамилия 姓名 名字 名前`},
	{addressLabel, `address anschrift adresse dirección endereço indirizzo adres alamat адрес 地址 住所`},
	{documentLabel, `ssn passport iban nric nik cpf dni pesel bsn aadhaar`},
	{userLabel, `username user userid login handle instagram ig twitter telegram skype discord snap insta snapchat tiktok wechat
		gamertag benutzername usuario identifiant 微信 信号 qq`},
	{birthLabel, `dob birth born birthdate birthday dateofbirth lahir naissance nacimiento nascimento nascita geburtsdatum
		geboortedatum 出生 生日 geboren geb née né nacido nacida nascido nascida nato nata urodzenia doğum födelsedatum
		рождения الميلاد जन्म 月日`},
	{postcodeLabel, `eircode zip zipcode postcode postal pincode plz cep cp pos kodepos postleitzahl 邮编`},
	{thingLabel, `order orders invoice inv ticket booking reservation confirmation tracking shipment parcel awb ref reference case claim
		transaction txn receipt po sku item product part model serial version build release commit error errno status request trace
		session job process pid port flight isbn batch issue bug timestamp ts total amount price balance cost fare quantity qty count size
		file host domain server table column company business project app device event brand bank pesanan resi transaksi 订单 单号 金额
		sha hash checksum digest uuid bestellung bestellnummer rechnung rechnungsnummer pedido factura commande facture ordine`},
	{passwordLabel, `password passwords passwd pwd pw pass passcode passphrase passwort kennwort contraseña contrasena clave senha passe mdp
		wachtwoord hasło haslo heslo jelszó lösenord passord adgangskode salasana parola şifre şifrem sifre sifrem sandi
		sandinya passwordnya khẩu пароль κωδικός المرور السر סיסמה पासवर्ड 密码 密碼 口令`},
	{pinLabel, `pin pins puk otp totp 2fa mfa cvv cvc cvv2 cvc2 mtan geheimzahl пин 证码 證碼 验码 态码 全码 暗証 認証`},
	{keyLabel, `key keys apikey token tokens secret bearer basic authorization credential credentials cookie session sessionid
		jwt clé chave chiave llave
		sleutel klucz kunci ключ токен 密钥 秘钥 令牌 金鑰`},

	{numberWord, `number numbers no num nr nomor nomer número numero numéro nummer code`},
	{codeWord, `code codes código codigo codice kod kode kodu kodum код mã رمز कोड`},
	{oneTime, `verification verify security time sms login access auth authentication authenticator activation recovery backup reset unlock
		door gate alarm secret seed memorable factor step verificación verificacion seguridad acceso verificação segurança acesso
		vérification sécurité
		accès verifica sicurezza weryfikacyjny verifikasi doğrulama подтверждения проверочный xác التحقق सत्यापन`},
	{promotion, `promo promotion discount coupon voucher referral offer country area source exit qr bar hs descuento desconto`},
	{state, `wrong incorrect invalid correct right valid required expired forgotten forgot lost gone missing weak strong empty blank null
		none true false unknown failed reset changed change secure insecure safe fine okay help error issue problem hidden redacted broken
		stolen useless unsafe inactive temporary mandatory sure yes done thanks falsch ungültig abgelaufen vergessen gesperrt korrekt
		incorrecta incorrecto inválida caducada bloqueada olvidada expiré invalide oublié bloqué incorreta errada expirada errata
		sbagliata scaduta onjuist verlopen vergeten nieprawidłowe błędne salah lupa yanlış hatalı неверный неправильный`},
	{copula, `is was are be to it's its ist lautet war auf es era est é è jest är er adalah là это هي هو है 是 为 為 成`},
	{filler, `the my your our a new old now still just date on of de del da di am le el em il op saya anda я 日 期 生`},
	{request, `your please confirm provide verify ihr ihre ihren dein deine su tu votre ton seu sua suo tuo uw je anda kamu ваш
		ваша ваше вашу 您 你 请`},

	{month, `january february march april may june july august september october november december jan feb mar apr jun jul aug sep sept
		oct nov dec`},
	{measure, `second seconds sec secs ms minute minutes min mins hour hours hr hrs day days week weeks month months year years times
		mile miles km kms kilometers kilometres meter meters metres feet ft kg lbs tonnes tons bytes kb mb gb tb percent pct mln billion
		million dlrs units items shares people users rows records points stars am pm wheel menit jam hari kali`},
	{currency, `usd eur gbp idr rp sgd myr rm cny rmb jpy inr rs aud cad chf dollars dollar euros euro pounds rupiah yuan 元`},
	{topDomain, `com org net edu gov io info biz co uk de fr nl au ca cn sg jp br ru ch eu dev xyz`},
	// Their sites and accounts are nobody's own.
	{brand, `google gmail apple iphone ipad ios android microsoft windows outlook excel azure amazon alexa siri cortana kindle facebook meta
		instagram whatsapp twitter tiktok youtube linkedin snapchat reddit telegram wechat skype zoom slack discord spotify netflix hulu
		disney pandora uber lyft grab gojek gopay ovo shopee tokopedia lazada alibaba alipay ebay etsy walmart costco ikea tesco aldi lidl
		paypal venmo zelle stripe klarna revolut monzo visa mastercard amex maestro chase citi citibank barclays hsbc santander fargo
		schwab mandiri bitcoin ethereum samsung huawei xiaomi oppo sony nokia lenovo dell asus acer intel nvidia cisco oracle adobe ibm
		siemens bosch philips nintendo xbox playstation toyota honda nissan mazda subaru hyundai kia ford chevy chevrolet tesla bmw audi
		mercedes benz volvo porsche ferrari yamaha suzuki boeing airbus delta lufthansa ryanair garuda hilton marriott hyatt sheraton
		airbnb expedia fedex dhl ups usps verizon vodafone comcast nike adidas zara gucci prada chanel starbucks mcdonald mcdonalds pepsi
		cola nestle heinz zendesk salesforce shopify jira confluence trello asana figma github gitlab jenkins docker kubernetes linux`},
}
