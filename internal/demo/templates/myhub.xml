<?xml version="1.0" encoding="utf-8"?>
<!-- Written by myhub demo, and removed when it ends. -->
<myhub>
  <serveListen>{{.Addr}}</serveListen>
  <webListen>127.0.0.1:{{.WebPort}}</webListen>
  <logPath>{{html .Folder.Path}}/logs</logPath>

  <users>
    <user name="shop" password="shop" db="shop" ip="127.0.0.1"/>
    <user name="blog" password="blog" db="blog" ip="127.0.0.1"/>
  </users>

  <node>
    <hosts>
      <host type="write" name="host_1" address="{{(index .Servers 0).Addr}}" user="{{serverUser}}" password="{{serverPassword}}">
        <host type="read" name="host_1_replica" address="{{.Replica.Addr}}"/>
      </host>
      <host type="write" name="host_2" address="{{(index .Servers 1).Addr}}" user="{{serverUser}}" password="{{serverPassword}}"/>
    </hosts>
    <dataBases>
      <dataBase name="shop_1" host="host_1"/>
      <dataBase name="shop_2" host="host_2"/>
      <dataBase name="blog_1" host="host_2"/>
    </dataBases>
  </node>

  <schema>
    <!-- Tables that are not listed, such as products, live unsharded in proxyDataBase. -->
    <dataBase name="shop" proxyDataBase="shop_1">
      <!-- One rule for both keeps a customer's orders on that customer's server. -->
      <table name="customers" ruleKey="id" rule="by_customer" createSql="CREATE TABLE customers (
        id BIGINT NOT NULL PRIMARY KEY,
        name VARCHAR(40) NOT NULL,
        region VARCHAR(10) NOT NULL)"/>
      <table name="orders" ruleKey="customer_id" rule="by_customer" createSql="CREATE TABLE orders (
        id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
        customer_id BIGINT NOT NULL,
        product_id INT NOT NULL,
        quantity INT NOT NULL,
        placed DATE NOT NULL,
        KEY (customer_id))"/>
      <table name="tickets" ruleKey="id" rule="by_hundreds" createSql="CREATE TABLE tickets (
        id INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
        customer_id BIGINT NOT NULL,
        subject VARCHAR(80) NOT NULL)"/>
      <table name="page_views" ruleKey="day" rule="by_month" createSql="CREATE TABLE page_views (
        day DATE NOT NULL,
        product_id INT NOT NULL,
        views INT NOT NULL,
        PRIMARY KEY (day, product_id))"/>
    </dataBase>
    <dataBase name="blog" proxyDataBase="blog_1"/>
  </schema>

  <rules>
    <rule name="by_customer" ruleType="hash" format="%04d" maxLen="8">
      <shard nodeDataBase="shop_1" rowLimit="1" between="0-4"/>
      <shard nodeDataBase="shop_2" rowLimit="1" between="4-8"/>
    </rule>
    <!-- Three small sub-tables spread the sample rows; the last has room for yours. -->
    <rule name="by_hundreds" ruleType="range" format="%04d">
      <shard nodeDataBase="shop_1" rowLimit="100" between="0-3"/>
      <shard nodeDataBase="shop_2" rowLimit="1000000" between="3-4"/>
    </rule>
    <rule name="by_month" ruleType="date" format="ym">
      <shard nodeDataBase="shop_1" rowLimit="1m" between="{{.Month -3}}-{{.Month -1}}"/>
      <shard nodeDataBase="shop_2" rowLimit="1m" between="{{.Month -1}}-{{.Month 4}}"/>
    </rule>
  </rules>
</myhub>
