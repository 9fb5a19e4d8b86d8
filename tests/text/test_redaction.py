import random
import re

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mavuno
from mavuno.text.redaction import KINDS, redact_column

# Each case marks what must go as [kind:value]. Everything else must stay.
CASES = """
Nipigie [phone:0712345678] leo
Call [phone:+254 712 345 678], or [phone:+254(0)712-345678].
[phone:(+254) 712 345678] ama [phone:254712345678] ama [phone:00254712345678]
[phone:+2540712345678] na [phone:0110 123 456] na [phone:0712.345.678]
[phone:07 12 34 56 78] na [phone:0 7 1 2 3 4 5 6 7 8]
[phone:0712 345 678]/[phone:0733 345 678],[phone:0722 12 34 56]/[phone:0733 12 34 56]
[phone:0712 345 678] [phone:0733 345 678] 500 bob
call[phone:0712345678]au 1.[phone:0722 000 111]
[phone:O712 345 678] ama [phone:o7123456oo] ama [phone:0712 - 345 - 678]
[phone:0712\u00a0345\u00a0678] ama [phone:0712–345–678] ama [phone:(0712) 345678]
Namba ni [phone:712345678] au [phone:712 345 678]
Ofisi [phone:020 2222222], [phone:041-2311234], [phone:+254 20 2222222]
[phone:+255 754 123 456] [phone:+256772123456] [phone:+250 788 123 456] [phone:0654 982 582]
[phone:+44 7911 123456] or [phone:+1 (415) 555-0132] today
Short [phone:071234567] long [phone:07123456789] masked [phone:0712***678]
[phone:zero seven one two three four five six seven eight] ndio hiyo
[phone:sifuri saba mbili mbili moja mbili tatu nne tano sita] piga
[phone:0️⃣7️⃣1️⃣2️⃣3️⃣4️⃣5️⃣6️⃣7️⃣8️⃣] au [phone:𝟎𝟕𝟏𝟐𝟑𝟒𝟓𝟔𝟕𝟖]
Dial *140*50*[phone:0712345678]# to share
[mpesa:QGH7K2LM9P] Confirmed. Ksh1,500.00 sent to [name:JOHN KAMAU] [phone:0712345678] on 3/7/22 at 4:15 PM.
[mpesa:TKLMNBCDEF] Confirmed.You have received Ksh200.00 from [name:ZAWADI  HOPE MWAKIO] [phone:254712345678] on 1/1/25
[mpesa:SA40C1103F]Confirmed. Ksh50.00 paid to [name:ZEDEKIA ONG'ONDI]. on 4/9/23 at 11:21 AM.
Ksh500 sent to [name:zedekia ongondi] [phone:0712345678] on 4/9/23
Ksh500.00 sent to [name:Zedekia Ongondi] on 4/9/23
Ksh500.00 received from [phone:254712345678] - [name:ZEDEKIA ONGONDI] on 4/9/23
Give Ksh2,000.00 cash to [name:ZEDEKIA ONGONDI] New M-PESA balance is Ksh10.00
[mpesa:9AB12CD3EF] Imethibitishwa. Umepokea Tsh5,000 kutoka kwa [name:ZEDEKIA J. MASSAWE] tarehe 3/7/22
Ksh500.00 sent to KPLC PREPAID for account [account:14107654321] on 3/7/22
code ni [mpesa:qgh7k2lm9p], transaction [mpesa:TKLMNBCDEF], [mpesa:SH47ONFTIB].
@user Hi [name:Denis], sorry for that. ^KL
Hello [name:Zedekia Ongondi]. Kindly DM
hi [name:denis] please check, hey [name:wanjiku]
Hi [name:zeddy], DM us
HI [name:DENIS], PLEASE DM
Hi,[name:Zeddy]. Good morning Mr. [name:Ng'ang'a]!
Habari [name:Zedekia] Tunaomba radhi
Habari yako [name:Masoud] Hongera kwa ushindi
Dear [name:Hope], thank you
Pole sana [name:Njeri]. Thanks [name:Zeddy]!
Hi [name:Mũthoni] Kindly share
My name is [name:Zedekia Ongondi] and naitwa [name:Rahma]
Piga [phone:0712345678] (Mzee [name:Meshack]) au [name:Mary Atieno] [phone:0733345678]
ID [id:12345678], ID No. [id:1234567], id number is [id:23456000], I.D:[id:12 345 678]
kitambulisho changu ni [id:20122019], passport [id:AK0123456], Huduma namba [id:123456789]
KRA PIN [pin:A012345678Z] na [pin:p051234567q], pin yangu ni [pin:4821]
Acc no [account:11571564], a/c [account:910842], Acct#[account:175913], Acct. [account:1104-2159].
account number [account:0110 1234 5678 90], akaunti namba [account:01J1012345600]
meter no [account:27229726], card [account:4111 1111 1111 1111]
Paybill 247247 account [account:0123456789012] amount 500
Yangu ni [number:39672068], tokens [number:63509178928160620949]
[plate:KDA 123A] [plate:KCB456Z] [plate:kbz 789x] [plate:KDD 001 Q] [plate:KMFB 123C] [plate:KAA-123B]
[plate:T 123 ABC] na [plate:UBA 123X] na [plate:GKB 123A] na [plate:KCB 512M]
[email:jane.doe+x@example.co.ke], [email:JANE@GMAIL.COM]. [email:jane at gmail dot com]
[email:jane(at)example.org] [email:jane @ yahoo.com] [email:jane@gmail] [email:jane.doe @example.co.ke]
Soma [url:https://t.co/AbC123]. ([url:www.example.com/a?b=1]) [url:bit.ly/3xYz] [url:wa.me/254712345678]
Tembelea [url:duka.co.ke] leo [url:HTTP://EXAMPLE.COM]😂
RT [handle:@jane_doe]: .[handle:@J254] thanks[handle:@wanjiku] [handle:@2fly_ke] [handle:@user123]
Piga [phone:𝟎𝟕𝟏𝟐345678] au [email:𝗷𝗮𝗻𝗲@𝗱𝘂𝗸𝗮.𝗰𝗼𝗺] au [phone:07123456**]
Ksh90 paid to    [name:KAREN ZEDEKIA ONGONDI], 787385. Ticket [account:WO0612345]
Reversal request from [name:MARY ONGONDI] for [mpesa:OJK992A852].
Hello [name:Kubota], asante sana [name:Ken Wanyonyi]. Hi [name:Anastacia] karibu
hi [name:zedekia] please share it. morning [name:zeddy], we are on it
HI [name:ZEDEKIA] IT IS BACK. JAMBO [name:ZEDDY]! KARIBU
Thanks for reaching out [name:Brenda]. Sorry about that, [name:Zeddy]. you're welcome [name:kimani].
ksh900.00 received from [phone:254720334455] [name:faith zedekia]. new balance, jina [name:Mary Wambui]
message ni [mpesa:rij7hgfdsa], [plate:kdg-045-l], trailer [plate:ZD 4521], pickup [plate:KXY 234], [plate:29 CD 12 K]
JOIN [url:CHAT.WHATSAPP.COM/HJK23] AU [url:BIT.LY/3XYZ], IG: [handle:@shiko.wa.mathree], [handle:@jane].Asante
hi mambo ni ngumu, hey stranger things is back. thanks for the help. Sorry for the delay, Kenyans. gari kwa 500
hey [name:bobo] kindly restart. hi [name:ogutu] - confirm. hello [name:elphas shikuku], Glad to help, [name:Naomi].
ksh100.00 sent to [name:abdikadir hussein gedi] for account pochi, jina [name:Nicholus Mwenda], TSC no [id:654321]
Dear esteemed customer, good morning Kisii. Hello Naomba msaada. IT IS TRUE. Jambo likiwa jema
Hi. [name:Kiprono] please DM. Hello 👋 [name:Zeddy], sorry. Hi - [name:Zeddy], pole. Hi J. [name:Mwangi], sawa
Hi [name:Denis] and [name:Mary], karibu. Hi[name:Denis], pole. Hi [name:zeddy254], DM us ^[name:Caro]
[name:Zeddy], kindly DM. Okay [name:Zeddy], we will check. Thank you [name:Zeddy] for the feedback
We regret the experience [name:Zeddy]. Is it working now [name:Kelvin]? Pole kwa usumbufu [name:Kipngeno], sawa
I spoke to [name:Brian] jana, it is registered under [name:Zedekia Ongondi]
Beneficiary: [name:Zedekia Ongondi] Amount: 3000, name [name:Zedekia Ongondi]
nimetuma 500 kwa [name:zedekia ongondi] badala ya [name:mary]
[name:ZEDEKIA ONGONDI] has sent you Ksh 1,500. Reference: [mpesa:EQA8D7F6G5H4]
KES 500 credited to acc [account:460****4500] by [name:ZEDEKIA ONGONDI], card ending [account:4432]
Trans ID [mpesa:MP240101.0930.H12345], code [mpesa:TGH 4JK 7LMN], reverse [mpesa:TDKLPWQZXM] na [mpesa:tdk5pwqzxm]
ID yangu ilipotea ni [id:987654], account for my fibre is [account:654321], acc [account:0100 2003 0045 00]
[plate:K.D.A 123A] na [plate:kdb 450k] na [plate:47CG123A], PIN [pin:A00 9876543M], IG: [handle:shiko_wa_mtaa]
William Ruto and Martha Karua met. We have 5G in Nyali, Bamburi. Karibu sana Nyumbani
my account balance is 150250, I sent 2000 to Pochi La Biashara, STRENGTHEN the payment
Bei ni Ksh 1,500, KES 250000, 1500/=, Sh 700000000, Tsh 2345678, 750 000 000 na 82240969Kshs
KES 500K, KSH 200M, KCB 100M loan, kaa 100m, Ksh 254,123,456,789, Ksh1234567, KSH1500000
On 07/12/2023 10:30, 01-02-2024 11, 07.05.2023 12.30, 2020-10-23 20:31:24, tarehe 25082019
Mwaka 2016/17-2021/22, 2019-2020, 20192020, 2017 2018 2019 2020, mpango wa miaka mitano 2016/17
Open 0800-1700, 08.00 - 17.00 and 0730hrs
Dial *144#, *544*2*1#, *150*00#, *334*1234567#, SMS 22445 or call 100
Paybill 4012345, till number 5123456, watu 1234567, 7176141 votes, 0.0000159 seconds
Tukutane @5pm, bundles @50bob, viatu @1,500 ama @ksh500, Kenya@60, f@ck
#BUDGET2024 BUDGET2024 COVID19KE1 #Justice4Jo Safaricom5 iPhone14PM ni2mie500k GOVERNMENT confirmed it
Hi there, Hello Kenyans, Dear Customer, Hi Team. Hey Guys! Hello World. Hi, Kindly DM. Hi I need help
Habari Ahsante kwa kuwasiliana. Habari Tunaomba radhi. Habari za asubuhi. Habari njema!
Hii Serikali ni mbaya, hi nchi, Waziri wa Habari, Utamaduni na Michezo, jambo Fulani
Karibu Kenya! Asante Mungu. Pole Sana. Sasa wanyama wameongezeka hivi sasa
Asilimia 41 kutoka Sh bilioni 170, he was sent to Nasra Garden Estate, paid to GOVERNMENT OFFICIALS
my account has 50000, account 2024, mita 12500, huduma 15000, covid 19000, I'd pay 2500
sawa.me too, hiyo.ni mbaya, look at gmail, @<username> 2 < 3
""".strip().splitlines()  # noqa: E501
MARK = re.compile(r"\[(\w+):([^\]]+)\]")


def placeholder(mark):
    return "@user" if mark[1] == "handle" else f"<{mark[1]}>"


@pytest.fixture(scope="module")
def redacted():
    return redact_column(pl.Series([MARK.sub(r"\2", case) for case in CASES]))


@pytest.mark.parametrize("row", range(len(CASES)), ids=[case[:40] for case in CASES])
def test_replaces_and_counts_exactly_what_is_marked(redacted, row):
    marked = [kind for kind, _ in MARK.findall(CASES[row])]
    assert redacted["text"][row] == MARK.sub(placeholder, CASES[row])
    assert redacted.select(KINDS).row(row) == tuple(marked.count(kind) for kind in KINDS)


def test_kept_handles_match_whole_and_in_any_case():
    text = "@SAFARICOM @safaricom_fan @KenyaPower's"
    kept = mavuno.redact([text], keep_handles=["@Safaricom", "kenyapower"])
    assert kept[0] == "@SAFARICOM @user @KenyaPower's"


def test_entities_and_invisible_characters_hide_nothing_and_otherwise_stay():
    texts = ["Hi&nbsp;Denis, 0712&nbsp;345&nbsp;678", "07\u200b12\u2060345678", "chai &amp; mkate"]
    assert mavuno.redact(texts).tolist() == ["Hi <name>, <phone>", "<phone>", "chai &amp; mkate"]


def test_missing_texts_and_a_pandas_index_survive():
    result = mavuno.redact(pd.Series(["0712345678", None, ""], index=[7, 3, 5]))
    assert result.fillna("missing").to_dict() == {7: "<phone>", 3: "missing", 5: ""}
    assert mavuno.redact([]).tolist() == []


def test_the_input_column_is_left_as_it_was():
    texts = pl.Series(["Hi Denis", "0712345678"])
    redact_column(texts)
    assert texts.to_list() == ["Hi Denis", "0712345678"]


@given(
    st.sampled_from(["0", "+254", "254", "+254 ", "+255", "+256 "]),
    st.from_regex(r"7[0-9]{7}[1-9]", fullmatch=True),
    st.sampled_from([(), (3,), (3, 6), (3, 5, 7), (1, 3, 5, 7), (2, 5)]),
    st.sampled_from([" ", "-", "."]),
)
@settings(max_examples=100)
def test_a_mobile_number_goes_in_any_grouping(prefix, digits, cuts, gap):
    groups = [digits[a:b] for a, b in zip((0, *cuts), (*cuts, None), strict=True)]
    assert mavuno.redact([f"Piga {prefix}{gap.join(groups)} leo"])[0] == "Piga <phone> leo"


def test_redacting_twice_changes_nothing():
    chance = random.Random(0)
    pieces = " ".join(MARK.sub(r"\2", case) for case in CASES).split()
    texts = [
        "".join(
            piece + chance.choice([" ", " ", " ", ""])
            for piece in pieces[at : at + 3] + chance.sample(pieces, 3)
        )
        for at in chance.choices(range(len(pieces)), k=3000)
    ]
    once = redact_column(pl.Series(texts))["text"]
    twice = redact_column(once)
    assert twice["text"].to_list() == once.to_list()
    assert twice.select(KINDS).sum_horizontal().sum() == 0
